import os
import sys
import uuid

from openai import OpenAI

client = OpenAI(base_url=os.environ["PLAYCALL_URL"] + "/v1", api_key=os.environ["PLAYCALL_API_KEY"])
call_id = str(uuid.uuid4())
messages = []

for line in sys.stdin:
    messages.append({"role": "user", "content": line.strip()})
    stream = client.chat.completions.create(model=sys.argv[1], messages=messages, user=call_id, stream=True)
    reply = "".join(chunk.choices[0].delta.content or "" for chunk in stream)
    messages.append({"role": "assistant", "content": reply})
    print(reply)
