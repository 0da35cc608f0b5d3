"""Training a decoder with and without the mask, and writing with one: the `decoding` experiment."""
