"""The recipes that train regressors and map corpora: demo, open and paper."""
