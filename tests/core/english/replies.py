"""How models and their harnesses wrap an answer. What is not the answer names a siren and a zebra, which are absent."""

THOUGHT = "First I thought of a siren, and I see a zebra. Wait, no."
LATER = "I hear a siren, and there is a zebra."
WRAPPERS = {
    "plain": "{answer}",
    "think": f"<think>{THOUGHT}</think>\n{{answer}}",
    "think opened in the prompt": f"{THOUGHT}\n</think>\n\n{{answer}}",
    "think and answer tags": f"<think>{THOUGHT}</think><answer>{{answer}}</answer>",
    "a reflection": f"<thinking><reflection>Hm.</reflection>{THOUGHT}</thinking><output>{{answer}}</output>",
    "Magistral": f"[THINK]{THOUGHT}[/THINK]{{answer}}</s>",
    "Kimi thinking": f"◁think▷{THOUGHT}◁/think▷{{answer}}<|im_end|>",
    "Kimi turns": "<|im_user|>user<|im_middle|>{question}<|im_end|><|im_assistant|>assistant<|im_middle|>{answer}",
    "Seed": f"<seed:think>{THOUGHT}</seed:think>{{answer}}<seed:eos>",
    "OpenThoughts": f"<|begin_of_thought|>{THOUGHT}<|end_of_thought|><|begin_of_solution|>{{answer}}",
    "Command": f"<|START_THINKING|>{THOUGHT}<|END_THINKING|><|START_RESPONSE|>{{answer}}<|END_RESPONSE|>",
    "LLaVA-CoT": f"<REASONING>{THOUGHT}</REASONING>\n<CONCLUSION>{{answer}}</CONCLUSION>",
    "GLM": f"<think>{THOUGHT}</think><|begin_of_box|>{{answer}}<|end_of_box|><|user|>",
    "gpt-oss": (
        f"<|channel|>analysis<|message|>{THOUGHT}<|end|><|start|>assistant<|channel|>final<|message|>{{answer}}<|return|>"
    ),
    "gpt-oss without its tokens": f"analysis{THOUGHT}assistantfinal{{answer}}",
    "Ollama": f"Thinking...\n{THOUGHT}\n...done thinking.\n\n{{answer}}",
    "folded": f"<details><summary>Thinking</summary>{THOUGHT}</details>{{answer}}",
    "Apriel": f"Here are my reasoning steps:\n{THOUGHT}\n[BEGIN FINAL RESPONSE]\n{{answer}}\n[END FINAL RESPONSE]",
    "MedGemma": f"<unused94>thought\n{THOUGHT}<unused95>{{answer}}",
    "Gemma channel": f"<|channel>thought\n{THOUGHT}<channel|>{{answer}}<turn|>",
    "Gemma": "<bos><start_of_turn>user\n{question}<end_of_turn>\n<start_of_turn>model\n{answer}<end_of_turn>",
    "Gemma without its tokens": "user\n\n{question}\nmodel\n{answer}",
    "Qwen": f"<|im_start|>user\n{{question}}<|im_end|>\n<|im_start|>assistant\n{{answer}}<|im_end|>\n{LATER}",
    "Qwen without its tokens": "system\nYou are a helpful assistant.\nuser\n{question}\nassistant\n{answer}",
    "examples in the prompt": f"user\nAnd this?\nassistant\n{LATER}\nuser\n{{question}}\nassistant\n{{answer}}",
    "Llama 3": (
        "<|start_header_id|>user<|end_header_id|>\n\n{question}<|eot_id|>"
        "<|start_header_id|>assistant<|end_header_id|>\n\n{answer}<|eot_id|>"
    ),
    "Llama 3 without its tokens": "user\n\n{question}assistant\n\n{answer}",
    "Llama 2": f"<s>[INST] <<SYS>>\n{LATER}\n<</SYS>>\n{{question}} [/INST] {{answer}} </s><s>[INST] {LATER}",
    "LLaVA": "A chat between a human and an AI assistant. USER: <image>\n{question} ASSISTANT: {answer}</s>",
    "SmolVLM": "User:<image>{question}\nAssistant: {answer}<end_of_utterance>",
    "Phi": f"<|user|>\n{{question}}<|end|>\n<|assistant|>\n{{answer}}<|end|><|endoftext|>{LATER}",
    "DeepSeek": f"<｜User｜>{{question}}<｜Assistant｜><think>{THOUGHT}</think>{{answer}}<｜end▁of▁sentence｜>",
    "DeepSeek-VL": "<|User|>: {question}\n\n<|Assistant|>: {answer}",
    "Alpaca": "### Instruction:\n{question}\n\n### Response:\n{answer}",
    "BLIP-2": "Question: {question} Answer: {answer}",
    "the question repeated": "{question}\n{answer}",
    "a label": "Assistant: {answer}",
    "an invented turn": f"{{answer}}\nHuman: {LATER}",
    "an invented turn of Vicuna's": f"{{answer}}###Human: {LATER}###Assistant: {LATER}",
    "the question asked again": f"{{answer}}\n\nQuestion: {{question}}\nAnswer: {LATER}",
    "a heading and a lead-in": "## The zebra and the siren\nHere is what I found in the clip:\n\n{answer}",
    "a fence": "```markdown\n{answer}\n```",
}
