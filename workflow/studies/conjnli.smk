PRETRAINED = {model.snapshot: model for model in CONFIG.conjnli.pretrained()}
DOWNLOADS = []
TARGETS = []
