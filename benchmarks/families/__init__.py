"""Textbook families of models that `solve` was tuned on, each in a small and a large size."""

from functools import partial

from families import control, economics, games, inventory, queues


def sized(*families):
    return {f"{name}, {n:,}": partial(build, n) for name, build, *sizes in families for n in sizes}


TUNED = sized(
    ("Growth", economics.growth, 300, 1500),
    ("Savings", economics.savings, 100, 400),
    ("Job search", economics.job_search, 100, 600),
    ("Portfolio", economics.portfolio, 120, 3000),
    ("Fishery", economics.fishery, 300, 10_000),
    ("Central bank", economics.central_bank, 23, 150),
    ("Life cycle", economics.life_cycle, 12, 200),
    ("Mothballs", economics.mothballs, 18, 100),
    ("Cash balance", economics.cash_balance, 400, 20_000),
    ("Mine", economics.mine, 60, 500),
    ("Replacement", inventory.replacement, 2000, 20_000),
    ("Reordering", inventory.reorder, 100, 500),
    ("Perishables", inventory.perishables, 8, 18),
    ("Fares", inventory.fares, 20, 130),
    ("Upkeep", inventory.upkeep, 35, 200),
    ("Battery", inventory.battery, 16, 90),
    ("Shared truck", inventory.shared_truck, 30, 170),
    ("Car rental", inventory.car_rental, 10, 20),
    ("Used cars", inventory.used_cars, 160, 1000),
    ("Two echelons", inventory.two_echelons, 30, 180),
    ("Assemble to order", inventory.assemble_to_order, 30, 200),
    ("Three parts", inventory.three_parts, 12, 36),
    ("Restocking", inventory.restocking, 20, 800),
    ("Tandem queue", queues.tandem, 30, 150),
    ("Polling", queues.polling, 30, 150),
    ("Server farm", queues.server_farm, 10, 50),
    ("Service rate", queues.service_rate, 150, 4000),
    ("Shuttle", queues.shuttle, 30, 150),
    ("Slow servers", queues.slow_servers, 60, 3000),
    ("Toll booth", queues.toll_booth, 100, 6000),
    ("Stop or go", games.stop_or_go, 300, 3000),
    ("Stop or go, slipping back", partial(games.stop_or_go, back=0.1), 300, 3000),
    ("Pig", games.pig, 50, 250),
    ("Put option", games.put_option, 50, 400),
    ("Alarm", games.alarm, 1000, 40_000),
    ("Shut the box", games.shut_the_box, 8, 12),
    ("Trial", games.trial, 60, 300),
    ("Darts", games.darts, 170, 3001),
    ("Burglar", games.burglar, 600, 30_000),
    ("Merge tiles", games.merge_tiles, 8, 128),
    ("Red and black", games.red_and_black, 26, 200),
    ("Sticky jumps", control.sticky, 1000, 6000),
    ("Roads", control.roads, 1000, 40_000),
    ("Mountain car", control.mountain_car, 40, 200),
    ("Sailing", control.sailing, 15, 90),
    ("Racetrack", control.racetrack, 14, 70),
    ("Taxi", control.taxi, 10, 40),
    ("Windy grid", control.windy_grid, 4, 24),
    ("Cart and pole", control.cart_pole, 7, 15),
    ("Epidemic", control.epidemic, 40, 250),
    ("Ball and beam", control.ball_and_beam, 41, 201),
)
