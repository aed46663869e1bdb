<script setup>
const { data: topic } = await useFetch(`/api/topic/${useRoute().params.slug}`);
useHead({ title: topic.value.name });
</script>

<template>
  <h1>{{ topic.name }}</h1>
  <ArticleGrid :items="topic.items" />
</template>
