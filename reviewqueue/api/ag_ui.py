from ninja import Router

router = Router(tags=["AG-UI"])
