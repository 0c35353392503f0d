"""The regressors that --regressor takes, without the cost of importing them."""

STORABLE = ("svr", "ridge")

# The paper's other seven, with scikit-learn's defaults. They give scores but no model folder.
SCIKIT_LEARN = {
    "adaboost": "ensemble.AdaBoostRegressor",
    "random-forest": "ensemble.RandomForestRegressor",
    "gradient-boosting": "ensemble.GradientBoostingRegressor",
    "bagging": "ensemble.BaggingRegressor",
    "decision-tree": "tree.DecisionTreeRegressor",
    "knn": "neighbors.KNeighborsRegressor",
    "mlp": "neural_network.MLPRegressor",
}
REGRESSORS = (*STORABLE, *SCIKIT_LEARN)
COMPARE_ALL = "all"
