"""The stages of the recipes: each joins the library's parts to one experiment's folders."""
