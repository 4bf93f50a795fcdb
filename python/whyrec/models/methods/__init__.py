"""One file for each method: the public class with its settings, and the `Method` that does the work."""
