from ninja import Router

router = Router(tags=["Personal data"])
