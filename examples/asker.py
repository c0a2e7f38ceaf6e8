import cpa


class Asker(cpa.Agent):
    def act(self, observation: cpa.Observation) -> str:
        told = {said.names[0]: said.names[1:] for said in observation.view.utterances if len(said.names) > 1}
        recipes = told | observation.view.plan.recipes
        for product in observation.can_make:
            if product not in recipes:
                return f"say how do I make {product}?"
            if observation.made.issuperset(recipes[product]):
                return "make " + " + ".join(recipes[product])
        return "pass"
