"""The Motion panel: 3D poses, joint angles, gait events and reports."""
