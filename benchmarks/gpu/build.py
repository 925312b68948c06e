"""Compile `threads.py` for a GPU: python benchmarks/gpu/build.py FOLDER.

Numba's kernels allocate nothing and call no library, so their LLVM code suits any target.
"""

import os

os.environ |= {"NUMBA_OPT": "0", "NUMBA_LOOP_VECTORIZE": "0", "NUMBA_CPU_NAME": "generic"}

import re
import subprocess
import sys
from pathlib import Path

import llvmlite.binding as llvm
import numba
from memory import WORD, copy_items
from numba.core import cgutils
from threads import THREADS

TRIPLE, CHIP = "nvptx64-nvidia-cuda", "sm_90"
ENTRY = """
define ptx_kernel void @{name}(i64 %at, i64 %first, i64 %end) {{
  %result = alloca ptr
  %error = alloca ptr
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %size = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %start = mul i32 %block, %size
  %short = add i32 %start, %lane
  %long = zext i32 %short to i64
  %row = add i64 %long, %first
  %inside = icmp slt i64 %row, %end
  br i1 %inside, label %work, label %done
work:
  call i32 @"{inner}"(ptr %result, ptr %error, i64 %at, i64 %row)
  br label %done
done:
  ret void
}}
"""


def copy_words(builder, target, source, count, itemsize, align=1):
    """LLVM would copy a state byte by byte."""
    assert itemsize == 1 and count.constant % 8 == 0
    copy_items(builder, target, source, WORD(count.constant // 8), WORD)


def ptx_of(thread, machine):
    options = {"_nrt": False, "error_model": "numpy", "no_cpython_wrapper": True}
    compiled = numba.njit("void(int64, int64)", no_cfunc_wrapper=True, **options)(thread)
    result = compiled.overloads[compiled.signatures[0]]
    text = re.sub(r"^target .*", "", result.library.get_llvm_str(), flags=re.M)
    text = re.sub(
        r"^(@.*(?:constant|global) .*?)(, align \d+)?$", r"\1, align 16", text, flags=re.M
    )
    text = re.sub(r"\b(noinline|optnone|common)\b", lambda m: "internal" * (m[0] == "common"), text)
    text = re.sub(r"(attributes #\d+ = )\{\s*\}", r"\1{ nounwind }", text)
    entry = ENTRY.format(name=thread.__name__, inner=result.fndesc.llvm_func_name)
    module = llvm.parse_assembly(text + entry)
    module.triple, module.data_layout = TRIPLE, str(machine.target_data)
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name != thread.__name__:
            value.linkage = "internal"
            if value.is_function:
                value.add_function_attribute("alwaysinline")
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(3))
    builder.getModulePassManager().run(module, builder)
    return machine.emit_assembly(module)


if __name__ == "__main__":
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    cgutils.raw_memcpy = copy_words
    machine = llvm.Target.from_triple(TRIPLE).create_target_machine(CHIP, "+ptx80", opt=3)
    for thread in THREADS:
        path = Path(sys.argv[1]) / f"{thread.__name__}.ptx"
        path.write_text(ptx_of(thread, machine))
        flags = [f"-arch={CHIP}", "-v", "--maxrregcount=128"]
        subprocess.run(["ptxas", *flags, path, "-o", path.with_suffix(".cubin")], check=True)
