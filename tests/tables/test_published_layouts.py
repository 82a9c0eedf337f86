"""Simulated tables in the layouts of published spreadsheets, each with the matrix that its owner means."""

from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from meadow import assert_holds, chemistry, choices, community, measurements, said, understood, with_cell

from somlab import AmbiguousTable
from somlab.tables.guess.columns import _closest
from somlab.tables.guess.totals import total_columns
from somlab.tables.options import ReadOptions
from somlab.tables.reading import read

RNG = np.random.default_rng(5)
SITES, WATER, BIRDS = community(24), chemistry(), measurements(24)
WIDE = pd.concat([SITES, community(24, seed=1).add_suffix(" minor")], axis=1)
COMMON = SITES.set_axis(["Robin", "Wren", "Blue tit", "Song thrush", "Magpie", "Jay", "Dunnock"], axis=1)
MANY = WIDE.join(community(24, seed=2).add_suffix(" major"))
CODED = WIDE.set_axis([f"{letter}gcr{letter}n" for letter in "qwertzuiopasdf"], axis=1)
TURNED = WIDE.T.rename_axis("taxon")
RECORDS = SITES.rename_axis(columns="species").stack().rename("count").reset_index()
PRESENT = RECORDS.query("count > 0")


def before(table, **columns):
    return pd.concat([pd.DataFrame(columns, table.index), table], axis=1)


def above(table, rows, gap=False):
    closing = pd.DataFrame(rows).T.reindex(columns=table.columns).to_csv(header=False)
    return table.to_csv() + "\n" * gap + closing


def gappy(table, share):
    return table.mask(RNG.uniform(size=table.shape) < share)


def spectra(names):
    return pd.DataFrame(RNG.uniform(size=(24, len(names))).round(3), SITES.index.rename("Wine"), names)


def renamed(table, old, new):
    return table.rename(index=dict(zip(old, new, strict=False)))


GAPS, SPECTRUM, MASSES = gappy(WATER, 0.3), spectra(list(map(str, range(400, 1000, 2)))), spectra(["43", "57", "71"])
DOMINATED = SITES.assign(**{"Briza media": RNG.integers(80, 95, 24)})
SEASONS = renamed(SITES, SITES.index, [f"{s} ({y})" for y in range(2018, 2024) for s in ("Spr", "Sum", "Aut", "Win")])
TICKED = renamed(SITES.clip(upper=1), ["S22"], ["Upper mill pond"])
MISLEADING = spectra(["Speed", "Coordination", "Balance", "Total (N)", "Mean (depth)", "Sample (g)"])
DENSITIES = (spectra(["od450", "od600", "od750"]) + 1).round(3)
NANOMETRES = spectra(["400 nm", "450 nm", "500 nm", "550 nm"])
RATINGS = pd.DataFrame(RNG.normal(7.5, 0.15, (24, 12)).round(1), SITES.index, [f"rating {c}" for c in "ABCDEFGHIJKL"])
RANGES = BIRDS.assign(**{"least span": BIRDS["wing"], "most span": BIRDS["wing"] + 2 * BIRDS["depth"]})
RANGES = RANGES.drop(columns="wing").assign(**{"mean span": (BIRDS["wing"] + BIRDS["depth"]).round(2)}).round(2)
SCORED = TURNED.iloc[:, :12].assign(Sum=TURNED.iloc[:, :12].sum(axis=1), Score=np.arange(14) % 9 + 1)
SCORED = pd.concat([SCORED, TURNED.iloc[:, 12:], SCORED[["Score"]]], axis=1)
OTUS = WIDE.set_axis([str(number) for number in RNG.choice(900_000, 14, replace=False)], axis=1)
NAMED = renamed(WATER, WATER.index, [f"{letter}ford" for letter in "ABCDEFGHIJKLMNOPQRSTUVWX"])
DEVIANT = renamed(WATER, WATER.index, [f"SD-{number}" for number in range(1, 25)])
DEPTHS = RNG.uniform(1, 9, 24).round(1)
CORE = renamed(WATER, WATER.index, [f"CO.{n:02}" for n in range(1, 25)]).add_prefix("core1_")
SOIL = pd.DataFrame(RNG.lognormal(np.log([3, 50, 0.2, 900, 12]), 0.4, (24, 5)).round(2), NAMED.index)
SOIL.columns = ["Umidade", "Argila", "Densidade", "Firmeza", "Porosidade"]
PRESENCES = WIDE.clip(upper=1).set_axis(["N", "D", "T", "AR", *map(str, range(1, 9)), "LA", "RC_R"], axis=1)
ORGANS = gappy(BIRDS.set_axis(["Hind femur", "Tympana anterior", "Tympana posterior", "Vena cava"], axis=1), 0.3)
OXIDES = spectra(["SiO2", "TiO2", "Al2O3", "MgO", "CaO", "La", "Ce", "Th"]).rename_axis("sample")
ANALYSIS = OXIDES.join(WATER.set_axis(OXIDES.index))
OWN_RNG = np.random.default_rng(6)
PATCHY = pd.DataFrame(OWN_RNG.lognormal(size=(24, 8)).round(2), SITES.index).mask(OWN_RNG.uniform(size=(24, 8)) < 0.5)
PATCHY.columns = [f"{oxide}(WT%)" for oxide in ("CR2O3", "V2O3", "BAO", "SRO", "NIO", "ZNO", "LI2O", "ZRO2")]
PEAKS = pd.DataFrame(
    OWN_RNG.lognormal(OWN_RNG.normal(7, 1.5, 40), 0.6, (12, 40)).round(), [f"GC{n}" for n in range(12)]
)
PEAKS.columns = [str(number) for number in OWN_RNG.choice(200_000, 40, replace=False)]
SPARSE_PEAKS = (PEAKS * (OWN_RNG.uniform(size=PEAKS.shape) < 0.6)).rename(index="{}.mzML Peak area".format)
ACIDS = SPECTRUM.iloc[:, :7].set_axis(["14:0", "16:0", "18:0", "16:1n-7", "18:1n-9", "20:5n-3", "22:6n-3"], axis=1)
SHAPES = SPECTRUM.iloc[:, :7].set_axis(["Area", "Perim", "Mean", "Min", "Max", "Feret", "Round"], axis=1)
READINGS = WATER.rename_axis(columns="parameter").stack().rename("value").reset_index()
PAIRED = pd.concat({"top": WATER, "bottom": chemistry(seed=1)}, axis=1).swaplevel(axis=1).sort_index(axis=1)
SQUARE = pd.DataFrame(np.random.default_rng(6).uniform(size=(24, 24)).round(3), SITES.index, list(SITES.index))
MEANS = SPECTRUM.iloc[:, :26].set_axis([f"Mean q{c}" for c in "abcdefghijklmnopqrstuvwxyz"], axis=1)

AT_ONCE = {
    "NA for an absence": (WIDE.replace(0, "NA"), WIDE),
    "NA for most absences": (with_cell(WIDE.replace(0, "NA"), *np.argwhere(WIDE == 0)[0], 0), WIDE),
    "a formula without its inputs": (with_cell(BIRDS, 3, 2, "#DIV/0!"), with_cell(BIRDS, 3, 2, np.nan)),
    "a minus sign for an absence": (WIDE.replace(0, "\N{MINUS SIGN}"), WIDE),
    "rows that end before the remarks": (
        WATER.assign(notes=["murky", *[""] * 23]).to_csv(lineterminator="\n").replace(",\n", "\n", 3),
        WATER,
    ),
    "correlations below the samples": (WATER.to_csv() + "\n" + WATER.corr().round(2).to_csv(header=False), WATER),
    "correlations under their own header": (WATER.to_csv() + WATER.corr().round(2).rename_axis("r").to_csv(), WATER),
    "flows between the sites": (SQUARE, SQUARE),
    "flows with a gap between two regions": (SQUARE.to_csv().replace("\nS13,", "\n\nS13,"), SQUARE),
    "flows to the last few sites": (SQUARE.iloc[:, -6:],) * 2,
    "a mean brightness among sizes": (SHAPES, SHAPES),
    "a total after many means": (MEANS.assign(Total=DEPTHS + 90), MEANS),
    "a sum that is always 100": (OXIDES.assign(**{"Sum of oxides": 100}), OXIDES),
    "an effort that never varies": (before(CODED, Vallen=12), CODED),
    "a rare species with a code like a sample's": (CODED.rename(columns={"fgcrfn": "Pot"}),) * 2,
    "fatty acids alone": (ACIDS, ACIDS),
    "a measured total among chemical species": (
        READINGS.replace("NO3", "total_nitrate").rename(columns={"parameter": "species"}).to_csv(index=False),
        WATER.rename(columns={"NO3": "total_nitrate"}),
    ),
    "a pooled count among a long table's species": (
        SITES.assign(**{"Total herbs": range(24)}).rename_axis(columns="species").stack().rename("count").to_csv(),
        SITES,
    ),
    "a total among a long table's species": (
        WIDE.assign(**{"All taxa": WIDE.sum(axis=1)}).rename_axis(columns="species").stack().rename("count").to_csv(),
        WIDE,
    ),
    "one typed zero": (with_cell(before(SITES.replace(0, ""), Mean_water_temp=DEPTHS), 0, 7, 0), SITES),
    "chemistry with gaps": (GAPS, GAPS),
    "a comma in a note": (with_cell(DENSITIES.assign(notes="ok"), 3, 3, "3,4"), DENSITIES),
    "ticks and a long name": (TICKED.map(["", "x"].__getitem__), TICKED),
    "misleading names": (MISLEADING, MISLEADING),
    "a dominant species": (DOMINATED, DOMINATED),
    "numbered species": (SITES.set_axis([f"Species {n}" for n in range(1, 8)], axis=1),) * 2,
    "numbered days": (BIRDS.round().set_axis([f"Day {n}" for n in range(1, 5)], axis=1),) * 2,
    "summers": (SEASONS, SEASONS),
    "numbers as the header": (MASSES, MASSES),
    "wavelengths as the header": (NANOMETRES, NANOMETRES),
    "a design beside a spectrum": (before(SPECTRUM, dose=RNG.uniform(size=24)), SPECTRUM),
    "mixed decimal marks": (
        with_cell(TURNED / 2, 0, 0, f"{WIDE.iloc[0, 0] / 2}").map(str).to_csv(sep=";").replace(".5", ",5", 9),
        WIDE / 2,
    ),
    "scores between samples": (SCORED, WIDE),
    "numbered OTUs and a lineage": (OTUS.T.rename_axis("#OTU ID").assign(taxonomy="k__Bacteria; p__Firmicutes"), OTUS),
    "full-width digits": (
        SITES.map(lambda count: str(count).translate({48 + n: 0xFF10 + n for n in range(10)})),
        SITES,
    ),
    "a weight beyond the total": (COMMON.assign(Total=COMMON.sum(axis=1), Sieved=RNG.integers(50, 400, 24)), COMMON),
    "a total after much else": (
        before(WIDE, site_no=range(24), Spike=RNG.integers(50, 400, 24), Total=WIDE.sum(axis=1)),
        WIDE,
    ),
    "a sum of some oxides": (WATER.assign(SUMME=RNG.normal(99.8, 0.2, 24)), WATER),
    "means of groups after a gap": (
        above(WIDE, {"Wet": WIDE[:12].mean().round(2), "Dry": WIDE[12:].mean().round(2)}, True),
        WIDE,
    ),
    "statistics in Portuguese": (above(WATER, {"Mínimo": WATER.min(), "Máximo": WATER.max()}), WATER),
    "legal limits after a gap": (above(WATER, {"WHO (2011)": WATER.max().round()}, True), WATER),
    "a last sample that is a control": (renamed(WATER, ["W24"], ["Control"]),) * 2,
    "a last group after a gap": (WATER.to_csv().replace("W21,", "\nW21,"), WATER),
    "samples close to the mean": (RATINGS, RATINGS),
    "the middle of a range": (RANGES, RANGES),
    "errors beside values": (WATER.join((WATER / 20).add_suffix(" Err")), WATER),
    "ions in two units": (WATER.join((WATER[["Ca", "Mg", "NO3"]] / [20, 12, 62]).round(4).add_suffix("_meq")), WATER),
    "the sum of a guild": (WIDE.assign(Grasses=WIDE.iloc[:, [0, 4, 9]].sum(axis=1)), WIDE),
    "statistics below named samples": (above(NAMED, {"Min": NAMED.min(), "Max": NAMED.max()}), NAMED),
    "sites that sound like statistics": (DEVIANT.to_csv().replace("SD-23,", "\nSD-23,"), DEVIANT),
    "an ordination's scores": (WATER.assign(PC1=RNG.normal(size=24), PC2=RNG.normal(size=24)), WATER),
    "a balanced design": (before(WATER, Dosis=[0, 50, 200] * 8), WATER),
    "projected coordinates": (before(WATER, E=RNG.integers(440e3, 450e3, 24), N=RNG.integers(922e4, 923e4, 24)), WATER),
    "empty coordinates": (before(WIDE, Lat="", Lon="", gear="net"), WIDE),
    "classes written as bounds": (WATER.assign(size=["<5", ">=5"] * 12), WATER),
    "parameters in rows": (before(WATER.T, unit="mg/L").rename_axis("Parameter"), WATER),
    "blank counts in a long table": (RECORDS.replace(0, "").to_csv(index=False), SITES),
    "a total below a long table": (RECORDS.to_csv(index=False) + f",,{RECORDS['count'].sum()}\n", SITES),
    "a named total below a long table": (RECORDS.to_csv(index=False) + f"Total,,{RECORDS['count'].sum()}\n", SITES),
    "uneven wavelengths as the header": (spectra([str(400 + n * n) for n in range(9)]),) * 2,
    "a small table to the right": (WATER.join(pd.DataFrame({"": "", "limit": [1, 2, 3]}, WATER.index[:3])), WATER),
    "a clock": (before(WATER, Time=np.sort(RNG.uniform(0, 60, 24)).round(3)), WATER),
    "species named in the last column": (TURNED.assign(species=TURNED.index).to_csv(index=False), WIDE),
    "samples numbered after an element": (CORE, CORE),
    "a district called Somme": (renamed(SOIL * np.arange(24, 0, -1)[:, None], ["Kford"], ["Somme"]),) * 2,
    "presences under any name": (PRESENCES, PRESENCES),
    "two years as the header": (BIRDS.iloc[:, :2].round().set_axis(["2019", "2020"], axis=1).rename_axis("Country"),)
    * 2,
    "a weighted index": (WATER.assign(WQI=WATER @ [3, 0.1, 0, 0.5, 2, 40]), WATER),
    "a sum that holds unlisted traces": (SOIL.assign(sumAll=SOIL.sum(axis=1) + RNG.uniform(0, 5, 24)), SOIL),
    "a deviation after each mean": (
        pd.concat([part for name in SOIL for part in (SOIL[name], (SOIL[name] / 9).rename("SD"))], axis=1),
        SOIL,
    ),
    "gaps among organs with Latin names": (ORGANS, ORGANS),
    "rare elements at the end of an analysis": (OXIDES, OXIDES),
    "a genus beside the binomial": (
        before(RECORDS, genus=["?", *RECORDS["species"].str.split().str[0][1:]])
        .iloc[:, [1, 0, 2, 3]]
        .to_csv(index=False),
        SITES,
    ),
    "a flag among the OTUs' descriptions": (before(TURNED, chimera="N"), WIDE),
    "a laboratory's numbers": (before(WATER, Lab=RNG.permutation(24) + 6650, crop="rye"), WATER),
    "scattered numbers of lakes": (before(WATER, LakeNum=np.arange(24) * 7 % 47 + 170, basin="north"), WATER),
    "a label again as numbers": (before(WATER, State=[600, 400, 400] * 8, bush=["many", "few", "few"] * 8), WATER),
    "an instrument's setting": (before(WATER, Temp=DEPTHS, Sigma=2, mode="mining"), before(WATER, Temp=DEPTHS)),
    "a grid's coordinates": (WATER.assign(X_L93=RNG.uniform(4e5, 2e6, 24), Y_L93=RNG.uniform(6e6, 7e6, 24)), WATER),
    "a count and its density": (
        RECORDS.assign(density=RECORDS["count"] / DEPTHS.repeat(7)).to_csv(index=False),
        SITES,
    ),
    "a density before its count": (before(RECORDS, density=RECORDS["count"] / 0.3).to_csv(index=False), SITES),
    "a species in full-width letters": (with_cell(RECORDS, 7, 1, "\uff30oa annua").to_csv(index=False), SITES),
    "taxa under the heading of an identifier": (
        RECORDS.rename(columns={"species": "FinalID"}).assign(excluded=[0, 0, 1] * 56).to_csv(index=False),
        SITES,
    ),
    "a few logarithms": (WATER.assign(**{"Log.ca": np.log(WATER["Ca"])}), WATER),
    "an elevation beside coordinates": (before(WATER, elevation=DEPTHS * 99, lat=DEPTHS + 40, long=DEPTHS), WATER),
    "a pooled last taxon": (WIDE.assign(Others=np.arange(24) % 3 + 9),) * 2,
    "summaries of common and rare groups": (
        WIDE.assign(herb_abundance=RNG.integers(9, 90, 24), moss_abundance=[0, 0, 0, 7] * 6),
        WIDE,
    ),
    "a patchy weight beside counts": (before(WIDE, **{"Drift.WetMass.g": DEPTHS * (DEPTHS > 3)}, gear="net"), WIDE),
    "a duration among the labels": (
        before(SPECTRUM.iloc[:, :12].add_prefix("K"), Run=DEPTHS, mode="soil"),
        SPECTRUM.iloc[:, :12].add_prefix("K"),
    ),
    "a weight before the species": (before(WIDE / 4, Biomass=DEPTHS), WIDE / 4),
    "a unit beside coded species": (CODED.assign(sieve_g=RNG.integers(50, 400, 24)), CODED),
    "numbers of equal groups before the species": (before(WIDE, Vak=[1, 2, 3, 4] * 6), WIDE),
    "a number before species in alphabetical order": (
        before(MANY.sort_index(axis=1), Wind=RNG.integers(50, 400, 24)),
        MANY.sort_index(axis=1),
    ),
    "a mark for no value": (with_cell(WATER, 3, 2, "**"), with_cell(WATER, 3, 2, np.nan)),
    "words for no value": (with_cell(WATER, 3, 2, "Not sampled"), with_cell(WATER, 3, 2, np.nan)),
    "coordinates with a suffix": (before(WATER, lat_gis=DEPTHS + 9, long_gis=DEPTHS * 7), WATER),
    "totals of rare groups": (WIDE.assign(**{"Macro Total": [0, 0, 3] * 8, "Micro Total": [0, 0, 0, 2] * 6}), WIDE),
    "an empty measurement among others": (before(WIDE, Regen=0, Wind=DEPTHS), WIDE),
    "a sum amid measurements": (
        pd.concat([WATER.assign(CEC=WATER["Ca"] + WATER["Mg"] + WATER["Fe"]), SOIL.set_axis(WATER.index)], axis=1).iloc[
            :, [0, 1, 7, 2, 3, 5, 6, 8, 9, 10, 11]
        ],
    )
    * 2,
    "numbers of reaches, some with a letter": (before(WATER, reach=["1", "2", "2S"] * 8), WATER),
    "a total among an analysis by plot and method": (
        before(WATER, Plot=np.repeat(list("ABCDEFGHIJKL"), 2), Method=["x1", "x2"] * 12).rename(
            columns={"Fe": "Total.N"}
        ),
        WATER.rename(columns={"Fe": "Total.N"}),
    ),
    "long names that hold a habitat": (
        WIDE.rename(columns={"Carex nigra": "17 | lab 7 | plot 2 | leaf litter | Diptera"}),
    )
    * 2,
    "traits of species, one a row": (
        SOIL[:7].set_axis(SITES.columns).stack().rename_axis(["species", "trait"]).rename("value").to_csv(),
        SOIL[:7].set_axis(SITES.columns),
    ),
    "a patchy analysis in capitals": (PATCHY, PATCHY),
    "patchy rare earths": (PATCHY.set_axis(["La", "Ce", "Pr", "Nd", "Sm", "Eu", "Gd", "Yb"], axis=1),) * 2,
    "a station's coordinates": (before(SOIL, StationLat=DEPTHS + 30, StationLong=DEPTHS[::-1] - 9), SOIL),
    "sodium among clinical values": (SOIL.set_axis(["GLUC", "NA", "CREA", "UREA", "CHOL"], axis=1),) * 2,
    "numbered bands, of samples that differ in brightness": (
        PEAKS.T.set_axis([f"S{n}" for n in range(40)]).rename_axis("site"),
    )
    * 2,
    "records of no species": (
        pd.concat([RECORDS, RECORDS[::9].assign(species="NA", count=3)]).to_csv(index=False),
        SITES,
    ),
    "a column for no species": (SITES.assign(NA=[0, 0, 3] * 8), SITES),
    "sodium in capitals": (WATER.rename(columns=str.upper).assign(NA=DEPTHS),) * 2,
    "a species whose code is NA": (SITES.set_axis(["PA", "CN", "JE", "NA", "BM", "SE", "RA"], axis=1),) * 2,
    "counts by life stage": (
        pd.concat([RECORDS.assign(stage="larva"), RECORDS.assign(stage="adult")]).to_csv(index=False),
        2 * SITES,
    ),
}


@pytest.mark.parametrize(("content", "expected"), AT_ONCE.values(), ids=AT_ONCE)
def test_right_at_once_and_again_by_its_recipe(tmp_path, content, expected):
    table = understood(tmp_path, content)
    assert_holds(table, expected)
    table.recipe.save(tmp_path / "recipe.toml")
    again = understood(tmp_path, content, recipe=tmp_path / "recipe.toml")
    assert_holds(again, expected)
    pd.testing.assert_frame_equal(again.labels, table.labels)


ANSWERS = gappy(pd.DataFrame(RNG.integers(1, 6, (24, 10)), SITES.index, [f"Q{n}" for n in range(1, 11)]), 0.1)
LOSSES = SITES.iloc[:, :3].set_axis(["snail_loss", "shrimp_loss", "worm_loss"], axis=1) + 1
FLOWERING = SOIL.copy()
FLOWERING.insert(2, "Flowering date", RNG.integers(120, 200, 24))
ASKED = {
    "unfamiliar columns before an analysis": (before(OXIDES, Einwaage=DEPTHS, Dauer=DEPTHS[::-1] * 9), OXIDES),
    "a lone setting after an analysis": (OXIDES.assign(Blende=[2.5, 4, 4, 8.5] * 6), OXIDES),
    "a familiar name apart from a large analysis": (ANALYSIS.assign(lab="A", Zn=DEPTHS), ANALYSIS),
    "counts named alike, beside masses": (LOSSES.assign(fish=DEPTHS, tank=DEPTHS[::-1] / 9), LOSSES),
    "the depths of slices": (before(SOIL, TopDepth=[0, 2, 4, 4, 9] * 4 + [0] * 4, thickness=[2, 2, 5] * 8), SOIL),
    "values that a stream's samples share": (
        before(SOIL, stream=list("aaabbc") * 4, chum=[1.5, 1.5, 1.5, 7, 7, 3] * 4, pink=[4, 4, 4, 0.2, 0.2, 9] * 4),
        SOIL,
    ),
    "site data after an analysis, one of them named for an analyte": (
        ANALYSIS.assign(basin="A").join(SOIL.set_axis(OXIDES.index)).assign(km=DEPTHS, chla_volume=1 / DEPTHS),
        ANALYSIS,
    ),
    "a few species after many measurements": (ANALYSIS.set_axis(SITES.index).join(SITES), SITES),
    "the species again, as densities with a gap": (
        pd.concat([WIDE, with_cell(WIDE / 4, *np.argwhere(WIDE > 0)[0], 0)], axis=1),
        WIDE,
    ),
    "peaks in rows, after their masses and times": (
        before(
            SPARSE_PEAKS.T, **{"row m/z": np.geomspace(90, 700, 40), "row retention time": np.linspace(1, 9, 40)}
        ).rename_axis("row ID"),
        SPARSE_PEAKS,
    ),
    "a lone depth before measurements": (before(SOIL, Depth=[0.5, 2.5, 5, 10, 15] * 4 + [0.5] * 4), SOIL),
    "a lone value that a lake's samples share": (
        before(SOIL, lake=list("aaabbcdd") * 3, district=[7, 7, 7, 13, 13, 7, 8.2, 8.2] * 3),
        SOIL,
    ),
    "a date that was measured": (FLOWERING, FLOWERING),
    "skipped answers": (ANSWERS, ANSWERS),
    "a count and a density": (
        RECORDS.assign(per_kg=RECORDS["count"] / RNG.uniform(1, 3, 168)).to_csv(index=False),
        SITES,
    ),
    "a flag before the species": (before(WIDE, habitat="fen", Burned=[0, 1, 1] * 8), WIDE),
    "a row of tolerances": (pd.concat([pd.DataFrame(5, ["Tolerance"], WIDE.columns), WIDE]), WIDE),
    "percentages beside counts": (WIDE.join((100 * WIDE.T / WIDE.sum(axis=1)).T.add_suffix(" %")), WIDE),
    "a legal limit": (above(WATER, {"WHO limit": WATER.max().round()}), WATER),
    "numbers of trees": (before(WATER, stand="old", Baum=[1, 2, 3, 4, 2, 2] * 4), WATER),
    "unfamiliar variables in rows": (SOIL.T.rename_axis(columns=None), SOIL),
    "the same variables again": (pd.concat([WATER, chemistry(seed=1)], axis=1), WATER),
    "logarithms beside the values": (SOIL.join(np.log(SOIL).add_prefix("log_")), SOIL),
    "a closing class": (SOIL.assign(Kelas=[1, 2, 3] * 8), SOIL),
    "coordinates with unfamiliar names": (
        before(WATER, Lintang=DEPTHS / 100 - 7, Bujur=DEPTHS[::-1] / 50 + 107),
        WATER,
    ),
    "an unnumbered row below numbered ones": (
        SOIL.set_axis([*map(str, range(1, 24)), ""]).rename_axis("No").pipe(before, Prov=SOIL.index),
        SOIL[:-1].set_axis(list(map(str, range(1, 24)))),
    ),
    "NA for an absence of coded species": (CODED.replace(0, "NA"), CODED),
    "NA for most absences of coded species": (with_cell(CODED.replace(0, "NA"), *np.argwhere(CODED == 0)[0], 0), CODED),
    "replicate readings in a long table": (
        pd.concat([READINGS, READINGS.assign(value=3 * READINGS["value"])]).to_csv(index=False),
        2 * WATER,
    ),
    "sums of classes among fatty acids": (
        pd.concat([ACIDS.iloc[:, :3].assign(SFA=DEPTHS * 9), ACIDS.iloc[:, 3:]], axis=1),
        ACIDS,
    ),
    "uneven numbers of plots before coded species": (before(CODED, Plaats_nr=[1, 2, 2, 3, 4, 7] * 4), CODED),
    "coded species in rows, under numbered samples": (CODED.T.rename_axis(columns=None), CODED),
    "a patchy number beyond a label": (before(CODED, mestgf=[0, 0, 40] * 8, soil="clay"), CODED),
    "sums of groups after the species": (
        MANY.join(
            pd.DataFrame(RNG.poisson([0.5, 9, 9, 0.5], (24, 4)), MANY.index, ["grazer", "shred", "hunt", "drift"])
        ),
        MANY,
    ),
    "a second block of rare things beyond a label": (
        pd.concat([CODED.iloc[:, :6].add_prefix("sign of "), before(MANY, soil="clay")], axis=1),
        MANY,
    ),
    "records of unfamiliar names, with an effort": (
        CODED.stack()
        .reset_index()
        .set_axis(["site", "Dier", "Stuks"], axis=1)
        .assign(Deel=RNG.uniform(size=336).round(2))
        .to_csv(index=False),
        CODED,
    ),
    "unfamiliar coordinates after an analysis": (
        WATER.assign(Breite=DEPTHS / 99 + 47, Laenge=DEPTHS / 80 + 9, Hang=DEPTHS),
        WATER,
    ),
    "a sample of words": (pd.concat([WATER[:15], pd.DataFrame("dry", ["W99"], WATER.columns), WATER[15:]]), WATER),
    "site data above unfamiliar species": (
        before(CODED, depth=DEPTHS, soil="clay", use="hay").set_axis(NAMED.index).T.rename_axis(columns=None),
        CODED.set_axis(NAMED.index),
    ),
    "two doubts at once": (
        before(SOIL, TopDepth=[0, 2, 2] * 8, thickness=[2, 2, 5] * 8).assign(Kelas=[1, 2, 3] * 8),
        SOIL,
    ),
    "errors in the cells": (WATER.map(lambda value: f"{value} ± {value / 10:.2f}"), WATER),
    "units in the cells": (WATER.assign(Fe=WATER["Fe"].map("{} mg".format)), WATER),
    "a starred value": (with_cell(WATER, 3, 2, f"{WATER.iloc[3, 2]}*"), WATER),
}


@pytest.mark.parametrize(("content", "expected"), ASKED.values(), ids=ASKED)
def test_right_by_the_first_choice(tmp_path, content, expected):
    assert_holds(understood(tmp_path, content, **choices(tmp_path, content)[0]), expected)


def test_na_is_an_absent_species_but_an_unknown_depth(tmp_path):
    table = understood(tmp_path, with_cell(before(WIDE.replace(0, "NA"), depth=DEPTHS), 2, 0, "NA"))
    assert_holds(table, WIDE)
    np.testing.assert_array_equal(table.labels["depth"], np.where(np.arange(24) == 2, np.nan, DEPTHS))
    assert "as zero" in said(table)


def test_na_among_species_stays_missing_when_the_user_says_so(tmp_path):
    assert_holds(understood(tmp_path, WIDE.replace(0, "NA"), missing="NA"), WIDE.replace(0, np.nan))


def test_replicates_are_averaged_over_the_readings_that_exist_or_summed_by_the_recipe(tmp_path):
    text = pd.concat([READINGS, with_cell(READINGS, 0, 2, "NA")]).to_csv(index=False)
    table = understood(tmp_path, text, long="sample,parameter,value")
    assert_holds(table, WATER)
    assert "Averaged 144 pairs" in said(table)
    table.recipe.repeats = "sum"
    assert_holds(understood(tmp_path, text, recipe=table.recipe), with_cell(2 * WATER, 0, 0, np.nan))


def test_two_rows_of_a_header_are_joined_where_one_would_repeat_names(tmp_path):
    table = understood(tmp_path, PAIRED.rename_axis(None), columns="2:13")
    assert_holds(table, PAIRED.set_axis(list(map(" ".join, PAIRED)), axis=1))


def test_specimens_of_a_few_species_are_not_transposed_unasked(tmp_path):
    sizes = RNG.lognormal(np.tile([0, 3, 6], 40)[:, None] * np.linspace(0.5, 1, 10), 0.1).round(2)
    species = pd.Index(SITES.columns[:4].repeat(30), name="species")
    assert {"as_is": True} in choices(tmp_path, pd.DataFrame(sizes, species, [f"D{n}" for n in range(1, 11)]))


def test_records_that_hold_several_traits_beside_a_cover_are_asked_about(tmp_path):
    traits = {name: RNG.uniform(1, 9, len(PRESENT)).round(2) for name in ("leaf area", "fresh", "dry")}
    assert {"as_is": True} in choices(tmp_path, PRESENT.assign(**traits).to_csv(index=False))


def test_a_sample_called_max_is_dropped_only_when_the_user_says_so(tmp_path):
    dogs = renamed(BIRDS, ["B24"], ["Max"])
    for choice, expected in zip(choices(tmp_path, dogs), [dogs[:-1], dogs], strict=True):
        assert_holds(understood(tmp_path, dogs, **choice), expected)


def test_districts_within_regions_are_no_long_table_and_their_subtotals_no_samples(tmp_path):
    tally = (SOIL * [100, 10, 10, 1, 30]).round().clip(lower=1)
    tally.iloc[5, 2] = 0
    regions = [tally[start : start + 4] for start in range(0, 24, 4)]
    rows = pd.concat({f"R{n}": pd.concat([part, part.sum().to_frame("Total").T]) for n, part in enumerate(regions)})
    rows = rows.assign(Total=rows.sum(axis=1)).rename_axis(["Province", "District"]).replace(0, "")
    np.testing.assert_array_equal(understood(tmp_path, rows).variables, tally)


def test_a_recurring_site_is_no_variable(tmp_path):
    hauls = before(COMMON, Order=range(1, 25)).set_axis(pd.Index(["SI", "BB", "FB"] * 8, name="Bay"))
    np.testing.assert_array_equal(understood(tmp_path, hauls).variables, COMMON)


def test_a_laboratory_report_with_qualifiers_and_a_guideline(tmp_path):
    lines = [",," + ",,".join(WATER.index) + ",", "Parameter,Guideline" + ",Result,Qual" * 24]
    lines += [f"{name},99" + "".join(f",{value},{'J' * (value < 3)}" for value in WATER[name]) for name in WATER]
    lines += ["", "J - Estimated value. The Target analyte is below the limit of quantitation"]
    assert_holds(understood(tmp_path, "\n".join(lines)), WATER)


def test_a_word_among_numbers_may_cost_its_cell_its_column_or_its_row(tmp_path):
    table = with_cell(WATER, 3, 2, "spilt")
    wanted = [with_cell(WATER, 3, 2, np.nan), WATER.drop(columns="Ca"), WATER.drop("W4")]
    for choice, expected in zip(choices(tmp_path, table), wanted, strict=True):
        assert_holds(understood(tmp_path, table, **choice), expected)


def test_a_table_taken_for_long_can_always_be_read_as_it_is(tmp_path):
    values = {name: RNG.uniform(1, 9, len(RECORDS)).round(2) for name in ("biomass", "cover", "density", "frequency")}
    offered = choices(tmp_path, RECORDS.assign(**values).to_csv(index=False))
    assert offered[3:] == [{"as_is": True}]


def test_formulas_that_run_on_below_the_records_do_not_hide_the_samples(tmp_path):
    text = RECORDS.assign(guild="herb").to_csv(index=False) + ",,,#N/A\n" * 30
    (tmp_path / "t.csv").write_text(text)
    assert any(np.array_equal(table, SITES) for table in readings(tmp_path / "t.csv", {}, 1))


def test_specimens_with_numbered_measurements_and_gaps_are_not_transposed_unasked(tmp_path):
    names = pd.Index([f"Ambystoma maculatum {n}" for n in range(60)], name="name of bone")
    sizes = pd.DataFrame(RNG.normal(3, 0.3, (60, 12)).round(2), names, [f"{n}a" for n in range(1, 13)])
    sizes.iloc[::3, 2:] = np.nan
    assert any(choice.get("as_is") for choice in choices(tmp_path, sizes))


def test_a_question_about_columns_offers_every_column_of_numbers(tmp_path):
    table = before(WIDE, Depth=DEPTHS, habitat="fen", Burned=[0, 1, 1] * 8)
    assert_holds(understood(tmp_path, table, **choices(tmp_path, table)[-1]), table.drop(columns="habitat"))


def test_a_record_without_a_sample_can_be_left_out_or_the_layout_taken_back(tmp_path):
    text = with_cell(RECORDS, 9, 0, "").to_csv(index=False)
    assert choices(tmp_path, text) == [{"drop": ["row 11"]}, {"as_is": True}]
    assert_holds(understood(tmp_path, text, drop="row 11", blank="zero"), with_cell(SITES, 1, 2, 0))


def test_an_unfamiliar_column_before_the_species_separates_the_records(tmp_path):
    records = pd.concat([before(RECORDS, tur=1), before(RECORDS, tur=2)]).assign(entered_by=["A", "B"] * 168)
    np.testing.assert_array_equal(understood(tmp_path, records.to_csv(index=False)).variables, pd.concat([SITES] * 2))


@pytest.mark.parametrize(("records", "layer"), [(RECORDS, SITES), (READINGS, WATER)], ids=["counts", "readings"])
def test_a_fractional_depth_before_the_variable_separates_the_records(tmp_path, records, layer):
    profile = pd.concat([before(records, depth_m=depth) for depth in (0.5, 2.5)])
    np.testing.assert_array_equal(understood(tmp_path, profile.to_csv(index=False)).variables, pd.concat([layer] * 2))


def test_a_short_name_in_other_capitals_is_the_same_variable_unless_a_sample_lists_both(tmp_path):
    assert_holds(understood(tmp_path, with_cell(READINGS, 6, 1, "PH").to_csv(index=False)), WATER)
    both = READINGS.replace({"Ca": "Co", "Mg": "CO"}).to_csv(index=False)
    assert_holds(understood(tmp_path, both), WATER.rename(columns={"Ca": "Co", "Mg": "CO"}))


def test_records_with_unfamiliar_headings_lead_to_their_samples(tmp_path):
    records = pd.concat([PRESENT.assign(Vak=1), PRESENT.assign(Vak=2)])[["species", "site", "Vak", "count"]]
    records.set_axis(["species", "Plek", "Vak", "Stuks"], axis=1).to_csv(tmp_path / "t.csv", index=False)
    assert (48, 2 * SITES.sum().sum()) in [(len(t), t.sum().sum()) for t in readings(tmp_path / "t.csv", {}, 2)]


def test_visits_can_be_pooled_by_place(tmp_path):
    visits = pd.concat([PRESENT.assign(Dag=day, mass=PRESENT["count"] ** 2) for day in ("2020-05-01", "2020-06-01")])
    visits.to_csv(tmp_path / "t.csv", index=False)
    assert {24, 48} <= set(map(len, readings(tmp_path / "t.csv", {}, 2)))


def test_annotated_cells_stay_numbers_by_the_recipe(tmp_path):
    table = with_cell(WATER, 3, 2, f"{WATER.iloc[3, 2]} J")
    assert_holds(understood(tmp_path, table, recipe=understood(tmp_path, table, annotated=True).recipe), WATER)


def test_a_sheet_whose_extent_is_given_in_whole_rows(tmp_path):
    SITES.to_excel(tmp_path / "plain.xlsx")
    with ZipFile(tmp_path / "plain.xlsx") as plain, ZipFile(tmp_path / "t.xlsx", "w") as changed:
        for part in plain.namelist():
            changed.writestr(part, plain.read(part).replace(b'ref="A1:H25"', b'ref="1:25"'))
    assert_holds(read(tmp_path / "t.xlsx", warn_of_decisions=False), SITES)


def test_files_of_several_batches_keep_their_rows_and_gaps(tmp_path):
    values = RNG.normal(size=(70_000, 3))
    values[69_000, 1] = np.nan
    frame = pd.DataFrame(values, pd.RangeIndex(5, 70_005, name="cell"), ["x0", "x1", "x2"])
    frame.assign(batch=np.repeat(["a", "b"], 35_000)).to_parquet(tmp_path / "t.parquet")
    np.save(tmp_path / "t.npy", values)
    np.testing.assert_array_equal(read(tmp_path / "t.npy", warn_of_decisions=False).variables, values)
    table = read(tmp_path / "t.parquet", warn_of_decisions=False)
    assert_holds(table, frame.rename(index=str))
    assert table.labels["batch"].iloc[-1] == "b"


def test_flags_beside_measurements_are_no_community(tmp_path):
    flags = {name: RNG.integers(0, 2, 24) for name in ("married", "owns_home", "has_car")}
    households = pd.DataFrame(
        {"children": RNG.poisson(1, 24), "income": BIRDS["mass"], "age": BIRDS["length"], **flags}
    )
    table = understood(tmp_path, households)
    assert_holds(table, households)
    assert table.scaling == "standardize"


def test_the_gas_no_does_not_name_the_samples(tmp_path):
    air = spectra(["CO", "NO2", "O3"]).pipe(before, NO=RNG.choice(500, 24, replace=False))
    assert list(understood(tmp_path, air.to_csv(index=False)).variables) == list(air)


def test_one_row_a_tree(tmp_path):
    trees = PRESENT.loc[PRESENT.index.repeat(PRESENT["count"]), ["site", "species"]].set_axis(["PC", "Species"], axis=1)
    trees = trees.assign(PC=trees["PC"].str[1:], dbh=RNG.uniform(5, 40, len(trees)).round(1))
    table = understood(tmp_path, trees.to_csv(index=False, sep=";", decimal=","))
    np.testing.assert_array_equal(table.variables[SITES.columns], SITES)


def test_a_site_typed_only_in_its_first_record(tmp_path):
    records = PRESENT.assign(site=PRESENT["site"].mask(PRESENT["site"].duplicated()))
    table = understood(tmp_path, records.to_csv(index=False))
    np.testing.assert_array_equal(table.variables.loc[SITES.index, SITES.columns], SITES)


@pytest.mark.parametrize(("blank", "value"), [("zero", 0), ("missing", np.nan)])
def test_the_blank_flag_reaches_the_counts_of_a_long_table(tmp_path, blank, value):
    table = understood(tmp_path, RECORDS.replace(0, "").to_csv(index=False), blank=blank)
    assert_holds(table, SITES.replace(0, value))


def test_stacked_headings_name_transposed_samples(tmp_path):
    heads = "taxon" + ",June" + "," * 11 + ",July" + "," * 11 + "\n" + "".join(f",{n}" for n in [*range(1, 13)] * 2)
    table = understood(tmp_path, heads + "\n" + TURNED.to_csv(header=False))
    assert_holds(table, WIDE.set_axis([f"{month} {n}" for month in ("June", "July") for n in range(1, 13)]))


def test_site_data_above_the_species_become_labels(tmp_path):
    head = pd.DataFrame({"Date": "2020-05-01", "Depth (m)": DEPTHS, "Gear": ["net", "grab"] * 12}, WIDE.index).T
    pd.concat([head, TURNED]).to_excel(tmp_path / "t.xlsx", startrow=2)
    table = read(tmp_path / "t.xlsx", warn_of_decisions=False)
    assert_holds(table, WIDE)
    assert table.labels["Depth (m)"].tolist() == DEPTHS.tolist()
    assert list(table.labels) == list(head.index)


def test_tables_of_one_height_side_by_side_are_not_merged_unasked(tmp_path):
    other = chemistry(seed=1).add_prefix("pore ")
    text = "\n".join(map(",,".join, zip(SOIL.to_csv().splitlines(), other.to_csv().splitlines(), strict=True)))
    both = SOIL.join(other.set_axis(SOIL.index))
    for choice, expected in zip(choices(tmp_path, text), [SOIL, other, both], strict=True):
        assert_holds(understood(tmp_path, text, **choice), expected)


def test_each_sample_and_value_of_a_long_table_is_within_two_questions(tmp_path):
    visits = [PRESENT.assign(year=year, Q=quadrat) for year in (2020, 2021) for quadrat in (1, 2, 3)]
    records = pd.concat(visits).assign(biomass=lambda t: t["count"] * t["species"].str.len() / 4)
    records.to_csv(tmp_path / "t.csv", index=False)
    offered = {(len(table), table.sum().sum()) for table in readings(tmp_path / "t.csv", {}, 2)}
    assert offered >= {(samples, records[value].sum()) for samples in (24, 48, 144) for value in ("count", "biomass")}


def test_records_are_not_split_by_their_hour_unasked(tmp_path):
    hours = [f"{hour}:{minute}0" for hour in range(9, 19) for minute in range(5)]
    records = PRESENT[["species", "count"]].assign(Zona=RNG.choice(list("ABC"), len(PRESENT)))
    records.assign(Hora=np.resize(hours, len(records))).to_csv(tmp_path / "t.csv", index=False)
    assert not list(readings(tmp_path / "t.csv", {}, 0))
    assert 3 in map(len, readings(tmp_path / "t.csv", {}, 1))


def test_covers_that_are_mostly_marks_are_not_counted_as_rows(tmp_path):
    records = PRESENT.rename(columns={"count": "cover"}).astype(str)
    records.loc[np.arange(len(records)) % 3 > 0, "cover"] = "T"
    assert choices(tmp_path, records.to_csv(index=False))[0] == {"missing": ["T"]}


def test_sheets_of_sites_and_remarks_do_not_rival_a_larger_one(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        WATER.to_excel(book, sheet_name="results")
        BIRDS.to_excel(book, sheet_name="sites")
    assert_holds(read(tmp_path / "t.xlsx", warn_of_decisions=False), WATER)


def test_records_with_many_other_numbers_are_asked_about(tmp_path):
    records = MANY.rename_axis(columns="species").stack().rename("count").reset_index()
    minutes = {f"Min {number}": RNG.poisson(1, len(records)) for number in range(1, 11)}
    text = records.assign(**minutes).to_csv(index=False)
    assert_holds(understood(tmp_path, text, **choices(tmp_path, text)[0]), MANY)


def test_a_total_before_its_block_is_found_amid_other_columns():
    others = RNG.normal(size=(24, 6))
    found = total_columns(np.c_[others, WIDE.sum(axis=1), WIDE, others], lambda column: False)
    assert found == {6: ("total", range(7, 21))}


def test_text_that_is_called_xls(tmp_path):
    SITES.to_csv(tmp_path / "t.xls", sep="\t")
    assert_holds(read(tmp_path / "t.xls", warn_of_decisions=False), SITES)


def test_answers_that_give_one_matrix_are_one_choice(tmp_path):
    table = WATER.assign(Fe=["n.d."] * 24)
    assert choices(tmp_path, table) == [{"missing": ["n.d."]}, {"below_limit": "half"}]


def test_a_legend_is_not_taken_for_the_table(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        WIDE.to_excel(book, sheet_name="traits")
        pd.DataFrame({"code": SITES.index, "order": [0, 1] * 12}).pipe(lambda half: pd.concat([half] * 2)).to_excel(
            book, sheet_name="categories", index=False
        )
    assert_holds(read(tmp_path / "t.xlsx", warn_of_decisions=False), WIDE)


def test_a_range_picks_one_of_two_tables(tmp_path):
    text = SITES.to_csv() + "\n" + SITES.add_suffix(" minor")[::-1].to_csv()
    upper, lower = choices(tmp_path, text)
    assert_holds(understood(tmp_path, text, **upper), SITES)
    assert_holds(understood(tmp_path, text, **lower), SITES.add_suffix(" minor")[::-1])
    assert_holds(understood(tmp_path, text, range="A1:D11"), SITES.iloc[:10, :3])


@pytest.mark.parametrize(
    "names", [list(SITES.index), [str(n) for n in RNG.permutation(90)[:24] + 1]], ids=["text", "numbers"]
)
@pytest.mark.parametrize("diagonal", [24, 0, -1], ids=["whole", "triangle", "without diagonal"])
def test_a_matrix_of_distances_is_read_whole(tmp_path, names, diagonal):
    apart = pd.DataFrame(np.abs(DEPTHS[:, None] - DEPTHS).round(1), names, names)
    apart = apart.where(np.tri(24, k=diagonal, dtype=bool))
    table = understood(tmp_path, apart)
    assert_holds(table, apart)
    assert (table.recipe.kind, table.scaling) == ("distances", "none")
    new = (apart.fillna(1)[:5] + 1).rename(index="9{}".format)
    new.to_csv(tmp_path / "new.csv")
    placed = read(tmp_path / "new.csv", like=table.recipe, warn_of_decisions=False)
    assert_holds(placed, new)
    assert placed.recipe.kind == "distances"
    assert understood(tmp_path, apart.fillna(0), as_is=True).recipe.kind != "distances"


@pytest.mark.parametrize("cell", ["<0.05", "< 0.05", "<0,05"])
@pytest.mark.parametrize(("meaning", "value"), [(None, 0.025), ("zero", 0), ("limit", 0.05), ("missing", np.nan)])
def test_values_below_a_limit_take_one_decision(tmp_path, cell, meaning, value):
    table = understood(tmp_path, with_cell(with_cell(WATER, 2, 5, cell), 7, 4, cell), below_limit=meaning)
    assert_holds(table, with_cell(with_cell(WATER, 2, 5, value), 7, 4, value))
    assert len([decision for decision in table.decisions if "2 values below a detection limit" in decision]) == 1


@pytest.mark.parametrize("first", [True, False])
def test_a_row_of_limits_gives_the_limit(tmp_path, first):
    limits = pd.DataFrame([["", 1, 0.5, 0.5, 0.2, 0.04]], ["LOQ"], WATER.columns)
    parts = [limits, with_cell(with_cell(WATER, 2, 5, "<LOQ"), 7, 4, "<LOQ")]
    table = understood(tmp_path, pd.concat(parts if first else parts[::-1]))
    assert_holds(table, with_cell(with_cell(WATER, 2, 5, 0.02), 7, 4, 0.1))
    assert "detection limits" in said(table)


def test_the_least_value_stands_for_a_limit_that_is_nowhere_given(tmp_path):
    half, table = WATER["Fe"].drop("W3").min() / 2, understood(tmp_path, with_cell(WATER, 2, 5, "<LOD"))
    assert_holds(table, with_cell(WATER, 2, 5, half))
    assert "'Fe', took the least value as its detection limit." in said(table)
    unclear = with_cell(WATER, 2, 5, "n.d.")  # not detected, or not determined
    values = [understood(tmp_path, unclear, **choice).variables.iloc[2, 5] for choice in choices(tmp_path, unclear)]
    np.testing.assert_array_equal(values, [np.nan, half, 0])


@pytest.mark.parametrize("name", ["dune", "doubs_fish", "varespec", "doubs_env"])
def test_a_published_table_in_another_layout_is_read_or_asked_about(reference_data, tmp_path, name):
    table = pd.read_csv(reference_data / f"{name}.csv", index_col=0).rename(index="S{}".format).rename_axis("site")
    records = table.rename_axis(columns="name").stack().rename("value").reset_index()
    for text in (table.T.to_csv(), records.to_csv(index=False)):
        (tmp_path / "t.csv").write_text(text)
        assert table.shape in [found.shape for found in readings(tmp_path / "t.csv", {}, 1)]


def readings(path, keywords, questions):
    try:
        yield read(path, ReadOptions(**keywords), warn_of_decisions=False).variables
    except AmbiguousTable as doubt:
        for choice in doubt.choices if questions else ():
            yield from readings(path, choice, questions - 1)


def test_the_published_sheets(reference_data):
    for sheet in pd.read_csv(reference_data / "sheets/wanted.csv", keep_default_na=False).itertuples():
        found = readings(
            reference_data / "sheets" / sheet.file, {"sheet": sheet.sheet or None}, int(sheet.certain == "no")
        )
        wanted = (sheet.samples, sheet.variables, pytest.approx(sheet.total))
        assert wanted in [(*table.shape, table.sum().sum()) for table in found], sheet.file


def test_published_water_samples_need_no_flag(reference_data):
    path = reference_data / "inl_hydrochemistry.csv"
    table, cells = read(path, warn_of_decisions=False), pd.read_csv(path, index_col=0, dtype=str).iloc[:, 3:]
    assert_holds(table, cells.map(lambda cell: float(cell[1:]) / 2 if str(cell)[0] == "<" else float(cell)))
    assert (table.scaling, table.below_limit) == ("log,standardize", 1125)


@given(st.sets(st.integers(0, 60), min_size=1).map(sorted))
def test_the_closest_places_are_the_best_stretch(places):
    def score(stretch):
        return 2 * len(stretch) - len({*range(stretch[0], stretch[-1])} - {*stretch})

    stretches = [places[first:stop] for stop in range(1, len(places) + 1) for first in range(stop)]
    assert _closest(places) in stretches
    assert score(_closest(places)) == max(map(score, stretches))
