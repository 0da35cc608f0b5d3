"""The frame that every page shares: controls, links, waiting, guides and drawing."""
