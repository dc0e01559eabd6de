"""An inbox's waiting stages, badges and progress bar."""
