"""How does a mask stop a token from seeing the future?"""

from app.lessons.attention import block, by_hand, heads, matrices, merges, swap
from app.lessons.attention.guides import GUIDES
from app.lessons.lesson import Lesson
from engine.transformer.attention_experiment import AttentionSettings

LESSON = Lesson(
    AttentionSettings,
    main_settings=("mask", "text", "swap_at", "swap_to"),
    views=(matrices.VIEW, by_hand.VIEW, heads.VIEW, swap.VIEW, block.VIEW, merges.VIEW),
    guides=GUIDES,
    sources=(
        "Vaswani and others, *Attention Is All You Need*, NeurIPS 2017: attention, its heads and the mask.",
        "Su and others, *RoFormer: Enhanced Transformer with Rotary Position Embedding*, 2021: positions.",
        "Sennrich, Haddow and Birch, *Neural Machine Translation of Rare Words with Subword Units*, "
        "ACL 2016: byte pair encoding.",
    ),
    simplified=(
        "The decoder is tiny, and learnt from a few books of children's stories, so its guesses are weak on "
        "other text. It was trained once, with the causal mask; the other masks are put on afterwards. "
        "Unlike the first transformer, it normalises before each step and adds no position vector to its "
        "input: it turns each query and key by its position instead, and they are shown already turned. "
        r"The lecture's slides leave out the division by $\sqrt{d}$, which the trained model does."
    ),
    opens_with={"swap_at": 5},
)
