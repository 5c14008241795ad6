"""Options for tiny decoders of many families, by whether they take the fast path."""

GROUPED = {"num_key_value_heads": 2, "head_dim": 8}
WINDOW = GROUPED | {"sliding_window": 6}
EXPERTS = {"num_experts_per_tok": 2, "num_local_experts": 4}
LONG_ROPE = {
    "rope_type": "longrope",
    "original_max_position_embeddings": 24,  # some of the texts are longer
    "short_factor": [1.0] * 4,
    "long_factor": [9.0] * 4,
}
FAST = {
    "gemma": GROUPED,
    "gemma2": WINDOW | {"attn_logit_softcapping": 0.5, "final_logit_softcapping": 2.0},
    "gemma3_text": WINDOW,
    "mistral": WINDOW,
    "phi": {},
    "phi3": {"original_max_position_embeddings": 24, "rope_parameters": LONG_ROPE},
    "olmo2": {},
    "olmo3": WINDOW,
    "gpt_neox": {},
    "gptj": {"rotary_dim": 4},
    "opt": {"ffn_dim": 48, "word_embed_proj_dim": 32},
    "granite": {"logits_scaling": 4.0},
    "cohere": {},
    "smollm3": GROUPED,
    "stablelm": GROUPED,
    "starcoder2": WINDOW,
    "glm4": GROUPED,
    "mixtral": GROUPED | EXPERTS,
    "qwen3_moe": GROUPED | EXPERTS | {"moe_intermediate_size": 16},
    "gpt_oss": WINDOW | EXPERTS,
    "llama4_text": GROUPED | EXPERTS | {"attention_chunk_size": 8, "intermediate_size_mlp": 48},
}
SLOW = {
    "bloom": {},
    "falcon": {"alibi": True},
    "mpt": {},
    "mamba": {},
    "lfm2": GROUPED | {"layer_types": ["conv", "full_attention"]},
    "falcon_h1": GROUPED | {"mamba_d_ssm": 32, "mamba_n_heads": 4, "mamba_d_state": 8},
}
