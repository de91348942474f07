"""Asks the real service, on the starter models, about a few texts."""

from examples.local_service import local_service

NEWS = [
    "The city council voted on Tuesday to keep the central library open until 2030, after "
    "months of protests from residents.",
    "Heavy rain closed 14 schools in Orvalle on Monday, as emergency crews worked through the "
    "night to clear blocked drains.",
]
TICKETS = [
    "I ordered my card two weeks ago and it still hasn't come.",
    "Why was I charged twice for the same coffee?",
]


def main() -> None:
    with local_service() as service:
        print(f"POST {service.url}/v1/summarize")
        results = service.post("/v1/summarize", texts=NEWS)["results"]
        for text, result in zip(NEWS, results, strict=True):
            print(f"  {text}\n  -> {result['summary']}")
        print(f"POST {service.url}/v1/classify")
        results = service.post("/v1/classify", texts=TICKETS)["results"]
        for text, result in zip(TICKETS, results, strict=True):
            print(f"  {text}\n  -> {result['label']} ({result['confidence']:.2f})")


if __name__ == "__main__":
    main()
