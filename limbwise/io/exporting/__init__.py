"""What exports share: splits, releases, statistics, overlays and face blurring."""
