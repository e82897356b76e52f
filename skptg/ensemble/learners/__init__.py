"""The default members of the ready models. Each keeps plain arrays, which a file can hold."""
