"""The CSV tables and projects of DeepLabCut."""
