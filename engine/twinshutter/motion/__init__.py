"""How pixels move: flow between frames, motion from blur, and the paths fitted to both."""
