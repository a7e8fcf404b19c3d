"""Read and write each kind of record: videos, people, poses, proposals, prostheses and reviews."""
