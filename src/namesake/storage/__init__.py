"""What namesake writes and reads back: atomic files, versioned formats and digests."""
