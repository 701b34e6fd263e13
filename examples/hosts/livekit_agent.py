import asyncio
import os
import sys
import uuid

from livekit.agents import Agent, AgentSession
from livekit.plugins import openai


async def main():
    llm = openai.LLM(
        base_url=os.environ["PLAYCALL_URL"] + "/v1",
        api_key=os.environ["PLAYCALL_API_KEY"],
        model=sys.argv[1],
        user=str(uuid.uuid4()),  # Inside a job, leave this out: the job's id is sent.
    )
    # For voice, add stt and tts, and leave turn detection on.
    async with AgentSession(llm=llm, vad=None, turn_handling={"turn_detection": "manual"}) as session:
        await session.start(Agent(instructions=""))
        while line := await asyncio.to_thread(sys.stdin.readline):
            result = await session.run(user_input=line.strip())
            print(result.events[-1].item.text_content)


asyncio.run(main())
