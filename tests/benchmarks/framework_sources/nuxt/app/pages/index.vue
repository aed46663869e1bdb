<script setup>
const { data: sections } = await useFetch("/api/sections");
useHead({ title: "Lamp magazine" });
</script>

<template>
  <h1>The latest</h1>
  <ArticleGrid :items="sections.map(({ latest, name }) => ({ slug: latest, name: `New in ${name}` }))" />
</template>
