"""The marks that models and chat templates leave in a reply. Add a new one to its row."""

from typing import Literal

Role = Literal["reasoning_opens", "reasoning_closes", "answer_opens", "answer_closes", "turn_ends"]

# Case does not matter.
MARKERS: dict[Role, tuple[str, ...]] = {
    "reasoning_opens": (
        *("<think>", "<thinking>", "<thought>", "<reasoning>", "[THINK]", "◁think▷"),
        *("<seed:think>", "<mm:think>", "<|begin_of_thought|>", "<|START_THINKING|>"),
        *("<|inner_prefix|>", "<|channel>thought", "<unused94>", "<|channel|>analysis"),
        "<|start|>assistant<|channel|>analysis",
    ),
    "reasoning_closes": (
        *("</think>", "</thinking>", "</thought>", "</reasoning>", "[/THINK]", "◁/think▷"),
        *("</seed:think>", "</mm:think>", "<|end_of_thought|>", "<|END_THINKING|>"),
        *("<|inner_suffix|>", "<channel|>", "<unused95>", "<|channel|>final<|message|>"),
        "[BEGIN FINAL RESPONSE]",
    ),
    "answer_opens": ("<answer>", "<|begin_of_solution|>", "<|START_RESPONSE|>", "[PYTHON]"),
    "answer_closes": (
        *("</answer>", "<|end_of_solution|>", "<|END_RESPONSE|>", "[/PYTHON]"),
        *("[END FINAL RESPONSE]", "<|end|>"),  # In harmony, the last one also ends reasoning.
    ),
    "turn_ends": (
        *("<|im_end|>", "<|eot_id|>", "<|eot|>", "<|endoftext|>", "<|end_of_text|>"),
        *("<|return|>", "</s>", "<eos>", "<seed:eos>"),
        *("<end_of_turn>", "<|end_of_turn|>", "<turn|>", "<|END_OF_TURN_TOKEN|>"),
        "<\uff5cend\u2581of\u2581sentence\uff5c>",
    ),
}
