"""Stands in for Nuke: a tree of nodes whose knobs evaluate through a real TCL. It draws no pixels."""

import re
import tkinter
from queue import SimpleQueue
from types import SimpleNamespace

import numpy as np

GUI = False
STARTLINE, INVISIBLE, INPUTS, HIDDEN_INPUTS = 1, 2, 4, 8
KNOBS = {  # of each class, with their defaults; a test adds the plug-in's
    "Root": {"project_directory": ""},
    "Read": {
        "file": "",
        "first": 1,
        "last": 1,
        "origfirst": 1,
        "origlast": 1,
        "raw": False,
        "colorspace": "default (linear)",
    },
    "Remove": {"operation": "remove", "channels": "none"},
    "Switch": {"which": 0},
    "Expression": dict.fromkeys(("expr0", "expr1", "expr2", "expr3"), ""),
    "TimeWarp": {"lookup": 0.0},
    "STMap": {"channels": "all", "uv": "none", "filter": 1},
    "Keymix": {"channels": "all", "maskChannel": "rgba.alpha"},
    "Copy": {"from0": "rgba.alpha", "to0": "rgba.alpha", "channels": "none"},
    "OFlow2": {
        "timing2": "Output Speed",
        "timingOutputSpeed": 0.5,
        "timingInputSpeed": 0.5,
        "timingFrame2": 1.0,
        "interpolation": "Motion",
    },
    **{name: {} for name in ("Group", "Input", "Output", "Dot", "Grade")},
}
KNOBS["Kronos"] = KNOBS["OFlow2"] | {"input.first": 1, "input.last": 100, "shutterSamples": 1, "shutterTime": 0.0}

messages, tasks, main_thread, commands = [], [], SimpleQueue(), {}


class Knob:
    def __init__(self, name, label="", value=""):
        self.name, self.label, self.stored, self.node = name, label, value, None
        self.keys, self.expression = {}, None

    def setValue(self, value):
        self.stored = value

    def value(self):
        return self.stored

    def getValue(self):
        return self.getValueAt(1)

    def getValueAt(self, time):
        """Keys are joined by straight lines. An expression knows `frame`, other nodes' knobs and TCL."""
        if self.expression:
            text = re.sub(r"\bframe\b", str(time), re.sub(r"^[A-Z]\w*\.\w+$", r"[value \g<0>]", self.expression))
            return float(_tcl(self.node, "expr", text))
        return float(np.interp(time, *zip(*sorted(self.keys.items()), strict=True))) if self.keys else self.stored

    def evaluate(self):
        return _tcl(self.node, "subst", self.stored)

    def getEvaluatedValue(self):
        return re.sub("#+", lambda marks: f"%0{len(marks[0])}d", self.evaluate())

    def setExpression(self, expression):
        self.expression = expression

    def hasExpression(self):
        return self.expression is not None

    def setValueAt(self, value, time):
        self.keys[time] = value

    def getKeyList(self):
        return sorted(self.keys)

    def clearAnimated(self):
        self.keys, self.expression = {}, None

    def toScript(self):
        return (
            "{curve L " + " ".join(f"x{x} {y}" for x, y in self.keys.items()) + "}" if self.keys else str(self.stored)
        )

    def fromScript(self, text):
        self.keys = {float(x): float(y) for x, y in re.findall(r"x(\S+) ([^\s}]+)", text)}
        self.stored = self.stored if self.keys else float(text)

    def setTooltip(self, _=None):
        pass

    setFlag = clearFlag = setAnimated = setTooltip


class Link_Knob(Knob):
    def setLink(self, target):
        self.target = target


def Enumeration_Knob(name, label, choices):
    return Knob(name, label, 0)


def Boolean_Knob(name, label):
    return Knob(name, label, False)


Tab_Knob = Int_Knob = File_Knob = PyScript_Knob = Knob


class Node:
    def __init__(self, kind, name=None):
        if kind not in KNOBS:
            raise RuntimeError(f"{kind}: Unknown command")
        self.kind, self.own_name, self.level = kind, name or f"{kind}1", _levels[-1] if _levels else None
        self.sources, self.children, self.selected, self.place = {}, [], False, (0, 0)
        self.offset, self.range = 0, None  # a Read's frames less its files'; and a range that the plug-in would give
        self.own_knobs = {}
        for key, value in KNOBS[kind].items():
            self.addKnob(Knob(key, key, value))
        if self.level:
            self.level.children.append(self)

    def __getitem__(self, name):
        knob = self.own_knobs[name]
        return _resolved(self, knob.target, self) if isinstance(knob, Link_Knob) else knob

    def addKnob(self, knob):
        assert knob.name not in self.own_knobs
        knob.node, self.own_knobs[knob.name] = self, knob

    def knobs(self):
        return self.own_knobs

    def Class(self):
        return self.kind

    def name(self):
        return self.own_name

    def setName(self, name):
        self.own_name = name

    def input(self, index):
        return self.sources.get(index)

    def inputs(self):
        return max(self.sources, default=-1) + 1

    def setInput(self, index, node):
        self.sources[index] = node

    def dependent(self, what, force):
        return [node for node in self.level.children if self in node.sources.values()]

    def setSelected(self, selected):
        self.selected = selected

    def firstFrame(self):
        return self._frames()[0]

    def lastFrame(self):
        return self._frames()[1]

    def _frames(self):
        if self.kind == "Read":
            return self["first"].value() + self.offset, self["last"].value() + self.offset
        return self.range or self.input(0)._frames()

    def xpos(self):
        return self.place[0]

    def ypos(self):
        return self.place[1]

    def setXYpos(self, x, y):
        self.place = x, y

    def node(self, name):
        return next((node for node in self.children if node.own_name == name), None)

    def parent(self):
        return self.level

    def begin(self):
        _levels.append(self)

    def end(self):
        assert _levels.pop() is self

    def showControlPanel(self):
        pass


Group = Node


def _resolved(node, path, level):
    """A knob, by the name that an expression on `node` gives it."""
    owner, _, name = path.partition(".")
    known = {"parent": node.level, "root": root(), "top": _top(node.level)}
    found = known.get(owner) or level.node(owner)
    given = {"width": lambda: 128, "height": lambda: 96, "first_frame": found.firstFrame}
    return Knob(name, "", given[name]()) if name in given else found[name]


def _top(node):
    return _top(node.input(0)) if node and node.input(0) else node


def _tcl(node, command, text):
    def value(path):
        knob = _resolved(node, path, node.level)
        result = knob.evaluate() if isinstance(knob.stored, str) else knob.getValue()
        return int(result) if isinstance(result, bool) else result

    tcl = tkinter.Tcl()
    tcl.createcommand("value", value)
    tcl.createcommand("topnode", lambda _: "top")
    tcl.createcommand("exists", lambda path: int(bool(node.level.input(int(path.removeprefix("parent.input"))))))
    try:
        return str(tcl.call(command, text))
    finally:
        for name in "value", "topnode", "exists":
            tcl.tk.deletecommand(name)


class _Makers:
    def __getattr__(self, kind):
        return lambda name=None: Node(kind, name)


class ProgressTask:
    def __init__(self, title):
        self.shown, self.cancel_at = [], getattr(root(), "cancel_at", None)
        tasks.append(self.shown)

    def setMessage(self, text):
        pass

    def setProgress(self, percent):
        self.shown.append(percent)

    def isCancelled(self):
        return self.cancel_at is not None and len(self.shown) >= self.cancel_at


nodes, _levels = _Makers(), []
_levels.append(Node("Root"))
_levels[0].range = 1, 20
message = messages.append


def root():
    return _levels[0]


def thisGroup():
    return _levels[-1]


def selectedNodes():
    return [node for node in _levels[-1].children if node.selected]


def createNode(kind, inpanel=True):
    above, node = selectedNodes(), Node(kind)
    for source in above[:1]:
        node.setInput(0, source)
    return node


def delete(node):
    node.level.children.remove(node)


def executeInMainThread(call, arguments=()):
    main_thread.put(lambda: call(*arguments))


def menu(_):
    return SimpleNamespace(
        addMenu=lambda title: SimpleNamespace(addCommand=lambda name, script: commands.update({(title, name): script}))
    )
