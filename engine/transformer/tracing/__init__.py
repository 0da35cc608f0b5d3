"""One pass through a trained decoder, with every stage recorded: the `attention` experiment."""
