"""The .slp files of SLEAP, through its own library, sleap-io."""
