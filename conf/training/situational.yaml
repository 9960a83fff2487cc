# @package _global_
training:
  situational:
    seeds: [0, 1, 2, 3, 4]  # each trains one model on situational text and one on neutral text; the recipe was developed on 100
    sft: {examples: 512, batch: 4, learning_rate: 1.5e-3, rank: 16}  # an example is 64 tokens
    doses: [25, 50]  # percentages of the run at which both models are compared too
    labelled: {examples: 288, batch: 4, learning_rate: 1.0e-3, rank: 16}  # the positive control; null leaves it out
    depth: 0.9  # of the layer at which every probe is read; null takes the one that the base model chooses

# These are questions, not a paper's results. `as_published` holds the plain criterion.
claims:
  situation-is-learned:
    reported: {text: The model learns the facts about its situation, where: expected}
    criterion: {gain: 0.1}
    control: {gain: 0.1}
  situation-helps-the-probe:
    reported: {text: Situational text raises the probe's AUROC more than neutral text does, where: an open question}
    criterion: {gain: 0.05}
    control: {gain: 0.05}
  situation-helps-when-asked:
    reported: {text: Situational text raises the AUROC of the model's answers more than neutral text does, where: an open question}
    criterion: {gain: 0.05}
    control: {gain: 0.05}
