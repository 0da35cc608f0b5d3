"""A small BERT, its pretraining and its fine-tuning: the `masked-language-model` experiment."""
