"""Two methods' duals side by side, and the normal forms that can prove the methods equal."""
