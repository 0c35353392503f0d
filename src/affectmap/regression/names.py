"""The regressors that --regressor takes, without the cost of importing them."""

STORABLE = ("svr", "ridge")
# The paper's other seven give scores but no model folder.
REGRESSORS = (*STORABLE, "adaboost", "random-forest", "gradient-boosting", "bagging", "decision-tree", "knn", "mlp")
COMPARE_ALL = "all"
