"""How often each claim's rule is right, on studies that are simulated at the size of a real one."""
