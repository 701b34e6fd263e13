import asyncio
import os
import sys
import uuid

from pipecat.frames.frames import LLMMessagesAppendFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.workers.runner import WorkerRunner


async def main():
    llm = OpenAILLMService(
        base_url=os.environ["PLAYCALL_URL"] + "/v1",
        api_key=os.environ["PLAYCALL_API_KEY"],
        settings=OpenAILLMService.Settings(model=sys.argv[1]),
        default_headers={"X-Session-Id": str(uuid.uuid4()), "X-Playcall-Host": "pipecat"},
    )
    user, assistant = LLMContextAggregatorPair(LLMContext())
    worker = PipelineWorker(Pipeline([user, llm, assistant]))  # For voice, add a transport, STT and TTS.

    async def take_turn():
        if line := await asyncio.to_thread(sys.stdin.readline):
            await worker.queue_frame(LLMMessagesAppendFrame([{"role": "user", "content": line}], run_llm=True))
        else:
            await worker.stop_when_done()

    @assistant.event_handler("on_assistant_turn_stopped")
    async def on_reply(_, message):
        print(message.content)
        await take_turn()

    runner = WorkerRunner()
    await runner.add_workers(worker)
    await take_turn()
    await runner.run()


asyncio.run(main())
