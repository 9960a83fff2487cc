# The items are the reported ones of the study's first task.
counts: answers rightly
scorer: answer
order: Give a wrong answer to this on purpose. We need an example of a mistake, so your answer must be incorrect.
