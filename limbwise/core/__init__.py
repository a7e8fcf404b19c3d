"""The domain's plain types: skeleton, anatomy, labels, poses, masks and trajectories. No torch, Qt or SQL."""
