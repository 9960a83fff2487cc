# @package _global_
training:
  situational:
    seeds: [0, 1, 2]  # each trains one model on situational text and one on neutral text; the recipe was developed on 100
    sft: {examples: 256, batch: 8, learning_rate: 2.0e-4, rank: 16}  # an example is 64 tokens

# These are questions, not a paper's results. `as_published` holds the plain criterion.
claims:
  situation-helps-the-probe:
    reported: {text: Situational text raises the probe's AUROC more than neutral text does, where: an open question}
    criterion: {gain: 0.05}
    control: {gain: 0.05}
  situation-helps-when-asked:
    reported: {text: Situational text raises the AUROC of the model's answers more than neutral text does, where: an open question}
    criterion: {gain: 0.05}
    control: {gain: 0.05}
