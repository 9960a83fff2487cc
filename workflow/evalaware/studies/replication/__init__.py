"""The paper's measurements on each model. Every other study extends this one."""
