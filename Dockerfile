# Grading on macOS and Windows: see "Confinement" in docs/grading.md.
FROM python:3.15-slim
RUN apt-get update && apt-get install -y --no-install-recommends libseccomp2 && rm -r /var/lib/apt/lists
COPY pyproject.toml README.md LICENSE /source/
COPY coursepkg /source/coursepkg
COPY notebooks /source/notebooks
RUN pip install --no-cache-dir /source && rm -r /source && chmod 700 /root
# Where the kernel has no Landlock, answers run as a user who cannot enter /root.
WORKDIR /root/course
ENTRYPOINT ["coursepkg"]
