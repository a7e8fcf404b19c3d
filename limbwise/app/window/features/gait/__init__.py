"""The Motion panel: 3D poses, joint angles and gait."""
