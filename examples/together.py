import cpa


class Together(cpa.Predictor):
    """Accepts an edge if enough messages name both its ends."""

    tasks = ("omk", "pmk")

    class Options(cpa.Options):
        least: int = 1

    def predict(self, view: cpa.View) -> dict[tuple[str, str], float]:
        said = [set(message.names) for message in view.utterances]
        return {
            edge: float(sum(set(edge) <= names for names in said) >= self.options.least)
            for edge in cpa.candidates(view, self.task)
        }
