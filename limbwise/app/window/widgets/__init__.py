"""The building blocks of panels and dialogs. They know no feature."""
