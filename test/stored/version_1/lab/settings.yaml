recording: {width: 640, height: 480}
vlm: {judge: true, provider: openai, url: 'http://127.0.0.1:8000/v1', model: mine}
