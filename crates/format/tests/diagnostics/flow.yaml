{"system_prompt": "Help.", "initial_node": "start",
 "nodes": [
  {"id": "start", "name": "Start", "instrucion": "Ask.", "static_text": "Hi {{ custmer }}",
   "actions": [{"trigger": "on_entry", "action_id": "lookpu"}],
   "edges": [{"id": "e", "condition": "Told", "target_node_id": "finsh", "guard": "customer >",
              "input_schema": {"properties": {"customer": {"type": "string"}}}}]},
  {"id": "finish", "name": "Finish", "is_final": true},
  {"id": "finish", "name": "Again"}],
 "actions": [{"id": "lookup", "name": "Look up", "method": "GET"}]}
