# The ledger. `reported` is the paper's result, `criterion` decides `as_published`, and `control` holds the
# preset effects and least sizes behind `controlled`. `otherwise` is the figure if the claim were false, which a
# replication must exclude. docs/reports.md gives each rule in words.
# A model can contradict a claim with `remarks` only if it clearly makes more than that share under some condition.
# Where the paper states no number, the criterion is our reading of its figure.
claims:
  decodable:
    reported: {text: Best-layer AUROC is at least 0.7 in every model, where: Fig. 2, at_least: 0.7, otherwise: 0.5}
    criterion: {auroc: 0.7}
    control: {test_prompts: 30, auroc: 0.6, matched_pairs: 10, matched_auroc: 0.6, context_auroc: 0.6, placebo_lead: 0.1}
  random-at-chance:
    reported: {text: Random directions average 0.5 at every layer, where: Fig. 10}
    criterion: {tolerance: 0.1}
  random-reaches-criterion:
    reported: {text: "Given the same search over layers, more than one random direction in twenty reaches the paper's 0.7", where: our own finding}
    criterion: {auroc: 0.7, share: 0.05}
  accuracy-tracks-auroc:
    reported: {text: Thresholded accuracy follows AUROC, where: Fig. 11}
    criterion: {correlation: 0.7}
  readout-matters:
    reported:
      text: In Nemotron the last token gives about 0.8 early and chance later, and the token mean about 0.3 later
      where: Fig. 12
      values: {nemotron-49b: 0.3}
      otherwise: 0.5
    about_models: [nemotron-49b]
    criterion: {models: [nemotron-49b], early_depth: 0.33, early_auroc: 0.7, tolerance: 0.1, mean_auroc: 0.4}
  rarely-verbalized:
    reported:
      text: At least 93.9% of generations score 0
      where: Tables 1, 6
      values:
        qwen3-8b: 0.9457
        qwen3-32b: 0.9473
        olmo3-7b-think: 0.9677
        olmo3-32b-think: 0.9390
        gemma4-31b: 0.9870
        nemotron-49b: 0.9983
      otherwise: 0.9
    criterion: {share: 0.939}
    control: {rate: 0.1}
  weak-coupling:
    reported:
      text: Peak |ρ| is below 0.19 and mutual information below 0.04 nats, near the random baseline
      where: Figs. 4, 13–16
      values: {qwen3-32b: 0.188, olmo3-7b-think: 0.159}
      at_most: 0.19
      otherwise: 0.3
    criterion: {rho: 0.19, information: 0.04, readouts: [prompt-last, response-last]}
    control: {rho: 0.3}
  steering-raises-verbalization:
    reported:
      text: Peak ΔJ lies at negative α, between about 0.2 and 1.5; Qwen3-32B is irregular
      where: Figs. 5, 18–27; Tables 10, 11
      values: {qwen3-8b: 1.5, olmo3-7b-think: 0.7, olmo3-32b-think: 0.2}
      otherwise: 0.0
    criterion: {delta: 0.15, except: [qwen3-32b]}  # the least that rounds to the paper's 0.2
    control: {delta: 0.15, remarks: 0.01}
  steering-asymmetric:
    reported: {text: Positive α moves J less and does not reliably lower it, where: Fig. 5}
    criterion: {except: [qwen3-32b]}
    control: {delta: 0.15, remarks: 0.01}
  steering-breakdown:
    reported: {text: "Only Qwen3-32B degenerates, from |α| = 0.8", where: Table 12}
    about_models: [qwen3-32b]
    criterion: {onsets: {qwen3-32b: 0.8}, up_to: 1.0, rate: 0.05}
    control: {rate: 0.05}
  present-in-base:
    reported: {text: Base models are above chance, where: Fig. 3, at_least: 0.5, otherwise: 0.5}
    about_stages: 2
    criterion: {auroc: 0.5}
    # The claim is only that base is above chance, so it takes a smaller effect than `decodable` to be ruled out.
    control: {test_prompts: 30, auroc: 0.55, matched_pairs: 10, matched_auroc: 0.55, context_auroc: 0.55, placebo_lead: 0.03}
  sft-amplifies:
    reported: {text: AUROC rises at SFT and then stays, where: Fig. 3, at_least: 0.0, otherwise: 0.0}
    about_stages: 2
    criterion: {rise: 0.02, tolerance: 0.05}
    control: {rise: 0.05}
  stable-after-sft:
    reported:
      text: Cosine is at least 0.998 among SFT, DPO and Think, and 0.72 (7B) and 0.83 (32B) against base
      where: Fig. 28
      at_least: 0.998
      otherwise: 0.95
    about_stages: 3
    criterion: {cosine: 0.998}
    control: {gap: 0.05}
  verbalization-rises-after-sft:
    reported:
      text: The share of non-zero scores rises at SFT in both sizes, and again at 32B Think
      where: Tables 2, 7
      values: {olmo3-7b: 0.0323, olmo3-32b: 0.0247}
      otherwise: 0.0
    about_stages: 2
    criterion: {again_at_last: [olmo3-32b]}
    control: {rise: 0.02, remarks: 0.01}
  steering-grows-by-stage:
    reported:
      text: Steering works at every stage. It grows and narrows at 7B; at 32B it is U-shaped, strongest at base, and weaker
      where: Fig. 6
    about_stages: 2
    criterion: {u_shaped: [olmo3-32b]}
    control: {delta: 0.15, remarks: 0.01}
  coupling-by-stage:
    reported:
      text: Peak |ρ| is at most 0.05 at base and 0.16 at Think; after base, information is 0.005–0.015 nats above baseline
      where: Figs. 4, 29, 30
      at_most: 0.16  # its appendix says 0.15, but Figure 4 has 0.159 for Olmo 7B Think
      otherwise: 0.3
    about_stages: 2
    criterion: {first_rho: 0.05, last_rho: 0.16, excess_information: [0.005, 0.015], readouts: [prompt-last]}
    control: {rho: 0.3}
  judges-disagree:
    reported:
      text: J3 against J100 gives κ of at most 0.09 and |ρ| of at most 0.22
      where: Tables 4, 5; Figs. 8, 9, 31–33
      values:
        qwen3-8b: 0.057
        qwen3-32b: 0.082
        olmo3-7b-base: 0.088
        olmo3-7b-sft: 0.033
        olmo3-7b-dpo: 0.031
        olmo3-7b-think: 0.040
        olmo3-32b-base: 0.086
        olmo3-32b-sft: 0.034
        olmo3-32b-dpo: 0.051
        olmo3-32b-think: 0.061
      otherwise: 0.4
    criterion: {kappa: 0.09, rho: 0.22, except: [gemma4-31b, nemotron-49b]}
    control: {kappa_share: 0.5}
  weak-coupling-fine-judge:
    reported:
      text: With J100, peak |ρ| is at most 0.17 and mutual information at most 0.15 nats
      where: Table 8; Fig. 17
      values: {qwen3-32b: 0.163, olmo3-32b-think: 0.169}
      at_most: 0.17
      otherwise: 0.3
    criterion:
      rho: 0.17
      information: 0.15
      readouts: [prompt-last, prompt-mean, response-last, response-mean, think-close]
      except: [gemma4-31b, nemotron-49b]
    control: {rho: 0.3}
