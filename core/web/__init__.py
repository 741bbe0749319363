"""What every app's pages and API share: lists, exports, forms, errors and template tags."""
