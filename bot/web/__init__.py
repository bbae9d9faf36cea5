"""The memory page. `site` serves it, `guards` lets requests in, and `pages` has a module for each part."""
