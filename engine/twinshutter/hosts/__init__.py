"""What Nuke and OpenFX hosts are offered, and putting it where they find it."""
