"""Turn arrays of keypoints and attention into scores, gait measures, tables and figures. It needs no torch or Qt."""
