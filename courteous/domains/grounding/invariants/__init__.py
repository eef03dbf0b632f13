"""What no action can change. `Mutexes` is the way to all of it: `synthesis` finds its groups, and `sums` the rest."""
